tutti_layer(library tutti_fault)
