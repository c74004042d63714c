tutti_layer(transport tutti_runtime COLD ofi tcp)
