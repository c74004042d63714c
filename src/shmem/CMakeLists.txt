tutti_layer(shmem tutti_memory tutti_profile)
