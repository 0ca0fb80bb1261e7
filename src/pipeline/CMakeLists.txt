skymill_layer(pipeline)
target_link_libraries(skymill_pipeline PUBLIC skymill_stages skymill_io yaml-cpp::yaml-cpp)
skymill_embed(skymill_pipeline shipped_pipelines ${PROJECT_SOURCE_DIR}/pipelines/*.yaml)
