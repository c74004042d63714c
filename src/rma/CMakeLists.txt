tutti_layer(rma tutti_coll tutti_library)
