find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
afresh_folder(tests ${support})
target_link_libraries(afresh_tests
  PUBLIC afresh_cli GTest::gmock nlohmann_json::nlohmann_json PkgConfig::httplib PkgConfig::zmq
         spdlog::spdlog)
# Tests spend their time in git and in the libraries above, so optimising them only slows the build.
target_compile_options(afresh_tests PUBLIC -O0)

function(afresh_test_suite name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE afresh_tests afresh_warnings GTest::gtest_main)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${name} TIMEOUT 600)
endfunction()

afresh_test_suite(unit)

set_property(SOURCE support/program.cpp PROPERTY COMPILE_DEFINITIONS
             AFRESH_BINARY="$<TARGET_FILE:afresh>")
afresh_test_suite(e2e)
add_dependencies(e2e_tests afresh)
