tutti_layer(memory tutti_os COLD)
