"""What every other folder needs: errors, whole files, the cache, seeding and devices."""
