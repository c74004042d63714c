find_package(fmt REQUIRED)
tutti_layer(base)
