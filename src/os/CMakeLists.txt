tutti_layer(os tutti_base ${CMAKE_DL_LIBS} Threads::Threads rt COLD)
