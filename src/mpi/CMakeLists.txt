tutti_layer(mpi tutti_memory)
