tutti_layer(registry tutti_os COLD)
