add_subdirectory(obstacle)
