tutti_layer(bootstrap tutti_registry)
