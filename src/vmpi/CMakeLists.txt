tutti_layer(vmpi tutti_coll tutti_library COLD)
