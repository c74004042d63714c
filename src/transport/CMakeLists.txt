tutti_layer(transport tutti_runtime tutti_datatype COLD ofi tcp)
