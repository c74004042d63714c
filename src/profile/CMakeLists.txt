tutti_layer(profile tutti_engine)
