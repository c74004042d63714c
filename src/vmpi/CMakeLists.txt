tutti_layer(vmpi tutti_coll COLD)
