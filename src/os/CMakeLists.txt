tutti_layer(os tutti_base ${CMAKE_DL_LIBS} COLD)
