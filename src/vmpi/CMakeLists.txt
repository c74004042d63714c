tutti_layer(vmpi tutti_engine)
