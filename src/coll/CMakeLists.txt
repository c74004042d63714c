tutti_layer(coll tutti_engine)
