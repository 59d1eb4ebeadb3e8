add_library(warpnest_tuning
  campaign.cpp ceilings.cu check_kernels.cu fit.cpp fit_command.cpp hold_stream.cu least_squares.cpp own_kernels.cpp
  precompile.cpp saved_array.cu search.cpp table_check.cpp time_export.cpp timer.cpp trial.cpp tune_command.cpp tune_workload.cpp
  worker.cpp workload.cpp)
add_library(warpnest::tuning ALIAS warpnest_tuning)
warpnest_configure(warpnest_tuning)
warpnest_precompile_headers(warpnest_tuning)
warpnest_unity_groups(warpnest_tuning)
file(GLOB workloads CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/default-workload*.txt)
warpnest_embed(warpnest_tuning embedded_workloads ${workloads})
warpnest_embed(warpnest_tuning embedded_fit_workload ${PROJECT_SOURCE_DIR}/configs/fit-workload.txt)
target_link_libraries(warpnest_tuning
  PUBLIC warpnest Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:CLI11::CLI11>)

warpnest_executable(warpnest-tune SOURCES main.cpp LIBRARIES warpnest::tuning)
