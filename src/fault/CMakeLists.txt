tutti_layer(fault tutti_engine COLD)
