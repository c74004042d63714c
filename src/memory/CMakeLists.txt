tutti_layer(memory tutti_coll)
