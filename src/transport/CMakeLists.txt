tutti_layer(transport tutti_bootstrap COLD ofi tcp)
