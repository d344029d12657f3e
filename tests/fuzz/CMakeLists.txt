# The parsers are compiled again, with coverage and sanitizers. The linker prefers these copies to
# those in the libraries, so the rest of afresh needs neither.
set(parsers
  cli/config_file cli/layers/layer cli/lessons_section cli/mcp/config_file cli/mcp/written_secrets
  cli/options/agent_presets cli/options/model_table cli/quantities cli/toml_file
  cli/first_run/project_commands cli/options/model_options cli/options/sandbox_options cli/parser
  cli/settings cli/spelling cli/trajectories
  cli/view/line cli/view/patch cli/view/transcript cli/web/routes
  cli/written_report/document cli/written_report/html cli/written_report/markdown
  common/gate/retest common/gate/test_ids common/git/lfs common/git/repository common/lessons
  common/plan/checklist common/plan/plan common/plan/plan_items common/plan/plan_order
  common/plan/plan_writing common/plan/prd common/rpc/rpc_message common/sources/command_items
  common/sources/diagnostics common/sources/selection common/sources/tracked_paths
  common/text/file_placeholder common/text/glob common/text/json_value common/text/lines
  common/text/placeholder_sites common/text/text common/wire/keys common/wire/tcp_address
  orchestrator/scheduler/actions orchestrator/server/diffs schemas/ids
  worker/agent/action worker/agent/text_edit worker/ask/vote worker/junit/junit worker/mcp/result
  worker/mcp/variables worker/memory/rule_text worker/model/anthropic_messages
  worker/model/chat_reply worker/model/event_stream worker/model/image
  worker/model/openai_responses worker/model/pricing worker/model/provider_fault
  worker/outside/acp/acp_updates worker/outside/answer_text worker/outside/formats/aider_reader
  worker/outside/formats/claude_reader worker/outside/formats/codex_reader
  worker/outside/formats/gemini_reader worker/outside/formats/opencode_reader
  worker/outside/formats/stream_reader worker/outside/provider_complaint worker/model/reset_time
  worker/agent/context_log worker/mcp/catalog worker/mcp/mirrored_headers
  worker/memory/project_tree worker/memory/rules worker/model/server_facts
  worker/sandbox/named_paths worker/secrets worker/workspace/shell)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")

set(codec ${PROJECT_BINARY_DIR}/generated/schemas/codec.cpp)
set_source_files_properties(${codec} PROPERTIES GENERATED ON SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-w;-include;${PROJECT_SOURCE_DIR}/schemas/kj_comparisons.h")

afresh_sources(targets)
add_executable(fuzzer ${targets} ../support/sample_messages.cpp ${parsers} ${codec})
afresh_precompile(fuzzer)
set_source_files_properties(${PROJECT_SOURCE_DIR}/cli/parser.cpp PROPERTIES
  COMPILE_DEFINITIONS AFRESH_VERSION="${PROJECT_VERSION}")
target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
foreach(library afresh_cli afresh_orchestrator afresh_worker)
  target_include_directories(fuzzer SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated/${library})
endforeach()
target_link_libraries(fuzzer PRIVATE afresh_cli afresh_warnings PkgConfig::capnp PkgConfig::zmq)

set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all)
target_compile_options(fuzzer PRIVATE ${sanitizers} -D_GLIBCXX_ASSERTIONS -gline-tables-only)
target_link_options(fuzzer PRIVATE ${sanitizers})
