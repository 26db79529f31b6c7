//===- Npy.cpp - NumPy's array files --------------------------------------===//

#include "Simulator/Npy.h"

#include "Support/ModuleTarget.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::sim;
using llvm::createStringError;
using llvm::formatv;

static constexpr StringLiteral kMagic = "\x93NUMPY";

/// The text after `'key':` in the header's dictionary.
static StringRef findValue(StringRef header, StringRef key) {
  return header.split(("'" + key + "'").str()).second.ltrim(" :");
}

llvm::Expected<NpyFile> NpyFile::parse(StringRef contents) {
  constexpr size_t kLeastPrefix = 6;
  if (!contents.consume_front(kMagic) || contents.size() < kLeastPrefix)
    return createStringError("this is not a .npy file");
  if (contents[0] < 1 || contents[0] > 3)
    return createStringError(formatv(".npy version {0} is not supported",
                                     static_cast<int>(contents[0])));
  const char *length = contents.data() + 2;
  bool isShort = contents[0] == 1;
  size_t headerBytes = isShort ? llvm::support::endian::read16le(length)
                               : llvm::support::endian::read32le(length);
  contents = contents.drop_front(isShort ? 4 : 6);
  if (headerBytes > contents.size())
    return createStringError("the .npy header is cut short");
  StringRef header = contents.take_front(headerBytes);

  NpyFile file;
  file.data = contents.drop_front(headerBytes);
  file.isFortranOrder = findValue(header, "fortran_order").starts_with("True");
  StringRef type = findValue(header, "descr").ltrim('\'').split('\'').first;
  if (type.size() != 3 || !StringRef("<>|=").contains(type[0]) ||
      !StringRef("biuf").contains(type[1]) ||
      !StringRef("1248").contains(type[2]))
    return createStringError("the array does not hold plain numbers");
  file.isBigEndian = type[0] == '>';
  file.kind = type[1];
  file.elementBytes = type[2] - '0';

  StringRef sizes = findValue(header, "shape");
  if (!sizes.consume_front("("))
    return createStringError("the .npy header has no shape");
  uint64_t bytes = file.elementBytes;
  while (!(sizes = sizes.ltrim(", ")).starts_with(")")) {
    int64_t size = 0;
    if (sizes.consumeInteger(10, size) || size < 0)
      return createStringError("the .npy header's shape is damaged");
    file.shape.push_back(size);
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, size);
  }
  if (bytes != file.data.size())
    return createStringError(
        formatv("a {0} array takes {1} bytes, but the file "
                "holds {2}",
                toString(file.shape), bytes, file.data.size()));
  return file;
}

/// The NumPy kind and size in which `element` is stored.
static std::pair<char, int64_t> getNumpyType(Type element) {
  if (element.isInteger(1))
    return {'b', 1};
  if (!isa<FloatType>(element))
    return {element.isUnsignedInteger() ? 'u' : 'i', getByteWidth(element)};
  return {'f', element.isF16() || element.isF64() ? getByteWidth(element) : 4};
}

static std::string describe(char kind, int64_t bytes) {
  if (kind == 'b')
    return "bool";
  return formatv("{0}{1}",
                 kind == 'f'   ? "float"
                 : kind == 'u' ? "uint"
                               : "int",
                 8 * bytes);
}

llvm::Error NpyFile::copyTo(const Array &array) const {
  auto [wantedKind, wantedBytes] = getNumpyType(array.element);
  if ((kind == 'f') != (wantedKind == 'f') || elementBytes != wantedBytes)
    return createStringError(formatv(
        "the array holds {0}, but {1} takes {2}", describe(kind, elementBytes),
        array.element, describe(wantedKind, wantedBytes)));
  Array inFileOrder = array;
  if (isFortranOrder) {
    std::ranges::reverse(inFileOrder.shape);
    std::ranges::reverse(inFileOrder.strides);
  }
  ElementCodec codec(array.element);
  const char *next = data.data();
  inFileOrder.forEachElement([&](std::byte *element) {
    std::array<char, 8> bytes{};
    std::copy_n(std::exchange(next, next + elementBytes), elementBytes,
                bytes.data());
    if (isBigEndian)
      std::reverse(bytes.data(), bytes.data() + elementBytes);
    if (codec.getBytes() == elementBytes)
      std::memcpy(element, bytes.data(), elementBytes);
    else
      codec.write(element, llvm::bit_cast<float>(
                               llvm::support::endian::read32le(bytes.data())));
  });
  return llvm::Error::success();
}

void sim::writeNpy(const Array &array, raw_ostream &os) {
  auto [kind, bytes] = getNumpyType(array.element);
  std::string header =
      formatv("{{'descr': '{0}{1}{2}', 'fortran_order': False, 'shape': (",
              bytes == 1 ? '|' : '<', kind, bytes);
  for (int64_t size : array.shape)
    header += std::to_string(size) + ", ";
  header += "), }";
  // The magic, the version, the length and a newline pad out to 64 bytes.
  constexpr size_t kFraming = kMagic.size() + 5;
  header.resize(llvm::alignTo(header.size() + kFraming, 64) - kFraming, ' ');
  header += '\n';
  os << kMagic << '\1' << '\0' << static_cast<char>(header.size())
     << static_cast<char>(header.size() >> 8) << header;

  ElementCodec codec(array.element);
  array.forEachElement([&, bytes = bytes](std::byte *element) {
    uint64_t word =
        codec.getBytes() == bytes
            ? codec.readBits(element)
            : llvm::bit_cast<uint32_t>(static_cast<float>(codec.read(element)));
    os.write(reinterpret_cast<const char *>(&word), bytes);
  });
}
