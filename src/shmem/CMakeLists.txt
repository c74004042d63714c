tutti_layer(shmem tutti_memory)
