configure_file(lit/lit.site.cfg.py.in lit/lit.site.cfg.py @ONLY)

find_package(GTest)
if(NOT GTest_FOUND)
  message(WARNING "GoogleTest was not found, so the unit tests are not built.")
  return()
endif()

# Two programs, so that the simulator's tests cannot reach the compiler's layouts.
add_executable(layout-tests unit/LayoutTablesTest.cpp unit/LayoutTest.cpp)
target_link_libraries(layout-tests PRIVATE HeddleTarget GTest::gtest_main)
add_executable(machine-tests unit/MachineTablesTest.cpp unit/MachineTest.cpp)
target_link_libraries(machine-tests PRIVATE HeddleMachine GTest::gtest_main)

include(GoogleTest)
foreach(program layout-tests machine-tests)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST)
endforeach()
