// Makes the local engine create its type for this pair of labels, and leaves nothing behind.
CREATE (n:$($label):$($marker))
DELETE n
