CREATE INDEX scenemem_object_square IF NOT EXISTS FOR (o:Object) ON (o.scene, o.grid_square)
