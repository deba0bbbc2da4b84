CREATE INDEX scenemem_object_category IF NOT EXISTS FOR (o:Object) ON (o.scene, o.category)
