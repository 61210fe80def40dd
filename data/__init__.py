"""Files to texts and labels; splits; tf.data pipelines."""
