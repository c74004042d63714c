tutti_layer(mpi tutti_rma COLD check dynamic io races tool)
