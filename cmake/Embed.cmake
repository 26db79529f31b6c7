# cmake -DOUTPUT=FILE -DNAMES=kA,kB -DkA=FILE,FILE -DkB=FILE -P Embed.cmake
# defines each name as the text of its files, one after another.
string(REPLACE "," ";" NAMES "${NAMES}")
set(code "")
foreach(name ${NAMES})
  string(APPEND code "static constexpr llvm::StringLiteral ${name} = R\"embedded(")
  string(REPLACE "," ";" paths "${${name}}")
  foreach(path ${paths})
    file(READ "${path}" text)
    string(APPEND code "${text}")
  endforeach()
  string(APPEND code ")embedded\";\n")
endforeach()
file(WRITE "${OUTPUT}" "${code}")
