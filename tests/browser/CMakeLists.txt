# These drive Chromium, from the virtual environment that `make browser` makes.
if(NOT SREEL_SANITIZE)
  set(python ${PROJECT_SOURCE_DIR}/build/browser/bin/python)
  add_test(NAME browser
    COMMAND ${python} -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(browser PROPERTIES
    ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/system"
    TIMEOUT 900)
  if(NOT EXISTS ${python})
    set_tests_properties(browser PROPERTIES DISABLED ON)
  endif()
endif()
