"""One reader for each family of file formats. Each gives raw records, and none mends spans."""
