name: blobs
