tutti_layer(mpi tutti_memory COLD check dynamic io)
