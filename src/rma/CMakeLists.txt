tutti_layer(rma tutti_coll)
