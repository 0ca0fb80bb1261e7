# find_package(skymill) gives the target skymill::skymill.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/skymill-targets.cmake)
