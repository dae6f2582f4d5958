"""From datasets to batches: listing, splitting, thinning, turning and collating scans."""
