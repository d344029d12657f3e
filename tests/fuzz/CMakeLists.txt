add_executable(wire_fuzzer wire_fuzzer.cpp)
target_link_libraries(wire_fuzzer PRIVATE afresh_schemas afresh_warnings)

add_executable(wire_seeds wire_seeds.cpp ../support/sample_messages.cpp)
target_include_directories(wire_seeds PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(wire_seeds PRIVATE afresh_schemas afresh_warnings)

target_compile_options(afresh_schemas PRIVATE -fsanitize=fuzzer-no-link)
target_compile_options(wire_fuzzer PRIVATE -fsanitize=fuzzer)
target_link_options(wire_fuzzer PRIVATE -fsanitize=fuzzer)
