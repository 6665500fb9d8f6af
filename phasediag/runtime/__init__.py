"""What any long computation needs: a compiler, files, run folders, clusters and a job's limits."""
