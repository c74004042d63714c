tutti_layer(mpi tutti_coll)
