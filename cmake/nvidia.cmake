# Finds NVIDIA's headers: those of scripts/fetch-nvidia or pip, or a toolkit's. Nothing is linked.
get_filename_component(NVIDIA_WHEELS ${CMAKE_CURRENT_LIST_DIR}/../build/nvidia ABSOLUTE)
set(places HINTS ${NVIDIA_WHEELS}/cuda ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
           PATH_SUFFIXES include extras/CUPTI/include nvidia/cu13/include)
find_path(CUDA_INCLUDE_DIR crt/host_defines.h ${places})
find_path(CUPTI_INCLUDE_DIR cupti_activity.h ${places})
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExtPayload.h ${places})

if(CUDA_INCLUDE_DIR AND CUPTI_INCLUDE_DIR)
  add_library(cupti_headers INTERFACE IMPORTED)
  target_include_directories(cupti_headers INTERFACE ${CUPTI_INCLUDE_DIR} ${CUDA_INCLUDE_DIR})
endif()
if(NVTX_INCLUDE_DIR)
  add_library(nvtx_headers INTERFACE IMPORTED)
  target_include_directories(nvtx_headers INTERFACE ${NVTX_INCLUDE_DIR})
  target_link_libraries(nvtx_headers INTERFACE ${CMAKE_DL_LIBS})
endif()
