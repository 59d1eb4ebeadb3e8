add_library(warpnest_tuning
  check_kernels.cu parallel.cpp precompile.cpp search.cpp timer.cpp trial.cpp tune_command.cpp tune_workload.cpp
  worker.cpp workload.cpp)
add_library(warpnest::tuning ALIAS warpnest_tuning)
warpnest_configure(warpnest_tuning)
target_link_libraries(warpnest_tuning PUBLIC warpnest nlohmann_json::nlohmann_json CLI11::CLI11 Threads::Threads)

warpnest_executable(warpnest-tune SOURCES main.cpp LIBRARIES warpnest::tuning)
