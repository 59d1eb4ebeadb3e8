#include "tuning/tune_command.hpp"

int main(int argc, char** argv) { return warpnest::tuning::tune_command(argc, argv, warpnest::ops::operations()); }
