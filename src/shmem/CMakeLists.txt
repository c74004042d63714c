tutti_layer(shmem tutti_rma tutti_profile)
