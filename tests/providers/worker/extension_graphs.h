#pragma once

#include <string>
#include <vector>

// Graphs for ShapeRulesTest outside the default domain. They use sc, u8 and i8: a scale and two zero points.

// NOLINTBEGIN(bugprone-suspicious-missing-comma): a long graph spans lines.
inline std::vector<std::string> microsoftGraphs() {
  // GroupQueryAttention's "last" and "total", from the query q and the cache p.
  const std::string lengths =
      "total = Cast<to=6>(t) less = Sub(t, i1) one = Cast<to=6>(less) rows = Shape<end=1>(q) last = Expand(one, rows) ";
  const std::string lengthsOfQuery = "t = Shape<start=1, end=2>(q) " + lengths;
  const std::string lengthsAfterCache =
      "n = Shape<start=1, end=2>(q) m = Shape<start=2, end=3>(p) t = Add(n, m) " + lengths;
  return {
      "(float[a,b,16] q, float[c,d,8] k, float[e,j,8] v) => (y, z, w) { " + lengthsOfQuery +
          "y, z, w = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>(q, k, v, , , last, total) }",
      "(float[a,b,16] q, float[a,b,8] k, float[c,1,d,8] p) => (y, z, w) { " + lengthsAfterCache +
          "y, z, w = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>(q, k, k, p, p, last, total) }",
      "(float[a,b,32] q, float[a,c,d,8] p) => (y, z, w) { " + lengthsAfterCache +
          "y, z, w = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>(q, , , p, p, last, total) }",
      "(float[1,b,32] q, float[1,1,d,8] p, float[1,1,c,8] r) => (y, z, w) { " + lengthsAfterCache +
          "y, z, w = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>(q, , , p, r, last, total) }",
      "(float[1,b,64] q, float[1,1,d,16] p, float[c,8] r) => (y, z, w) { " + lengthsAfterCache +
          "y, z, w = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1, do_rotary=1>(q, , , p, p, last,"
          " total, r, r) }",
      "(float[a,b,32] q, float[a,1,d,8] p) => (y, z, w) { " + lengthsOfQuery +
          "y, z, w = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>(q, , , p, p, last, total) }",
      "(float[1,b,32] q, float[1,1,d,8] p) => (y, z, w, s) { " + lengthsAfterCache +
          "y, z, w, s = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1, qk_output=1>(q, , , p, p, "
          "last, total) }",
      "(float[a,b,c] x, uint8[3,1,8] w, float[3] s) => (y) { y = "
      "com.microsoft.MatMulNBits<K=8,N=3,bits=4,block_size=16>(x, w, s) }",
      "(float[c] x, uint8[3,1,16] w, float[3] s, float[3] z) => (y) { y = "
      "com.microsoft.MatMulNBits<K=8,N=3,bits=8,block_size=16>(x, w, s, , , z) }",
      "(float[a,c] x, uint8[12] w, float[2] s) => (y) { y = "
      "com.microsoft.MatMulBnb4<K=8,N=3,block_size=16,quant_type=1>(x, w, s) }",
      "(float[a,b,8] x, int64[c,d] p, float[e,2] r) => (y) { y = com.microsoft.RotaryEmbedding(x, p, r, r) }",
      "(float[a,2,b,4] x, int64[1] p, float[e,2] r) => (y) { y = com.microsoft.RotaryEmbedding(x, p, r, r) }",
      "(float[a,b,8] q, float[c,d,8] k, float[e,g,6] v) => (y, z, w) { y, z, w = "
      "com.microsoft.MultiHeadAttention<num_heads=2>(q, k, v) }",
      "(float[a,b,8] q, float[c,2,d,4] k) => (y) { y = com.microsoft.MultiHeadAttention<num_heads=2>(q, k, k) }",
      "(float[a,b,8] q, float[a,d,8] k, int32[c,e] m) => (y) { y = "
      "com.microsoft.MultiHeadAttention<num_heads=2>(q, k, k, , m) }",
      "(float[a,b,8] q, float[a,d,8] k, float[c,1,e,g] m) => (y) { y = "
      "com.microsoft.MultiHeadAttention<num_heads=2>(q, k, k, , , m) }",
      "(float[a,b,8] q, float[a,2,d,4] p) => (y, z, w) { y, z, w = "
      "com.microsoft.MultiHeadAttention<num_heads=2>(q, q, q, , , , p, p) }",
      "(float[a,b,8] q, float[a,2,c,4] k, float[a,2,d,4] p) => (y, z, w) { y, z, w = "
      "com.microsoft.MultiHeadAttention<num_heads=2>(q, k, k, , , , p, p) }",
      "(float[a,b,8] q, float[a,2,c,4] k) => (y, z, w) { y, z, w = "
      "com.microsoft.MultiHeadAttention<num_heads=2>(q, k, k) }",
      "(float[a,b,4] x, float[c,d,4] s, float[4] g) => (y, z) { y, , , z = "
      "com.microsoft.SkipSimplifiedLayerNormalization(x, s, g) }",
      "(float[a,b,4] x, float[d,4] s, float[4] g) => (y, z) { y, , , z = "
      "com.microsoft.SkipSimplifiedLayerNormalization(x, s, g) }",
      "(float[a,b,4] x, float[c] g) => (y, z) { y, z = SimplifiedLayerNormalization(x, g) }",
      "(uint8[a,b] x, uint8[c] z) => (y, w) { y = com.microsoft.QLinearAdd(x, sc, u8, z, sc, u8, sc, u8) w = "
      "com.microsoft.QLinearMul(z, sc, u8, x, sc, u8, sc, u8) }",
      "(int8[a,b] x) => (y, z, w) { y = com.microsoft.QLinearSigmoid(x, sc, i8, sc, i8) z = "
      "com.microsoft.QLinearLeakyRelu(x, sc, i8, sc, i8) w = com.microsoft.QLinearSoftmax<opset=13>(x, sc, i8, sc, i8) "
      "}",
      "(bool[a,1] k, uint8[b] x, uint8[c,d] z) => (y) { y = com.microsoft.QLinearWhere(k, x, sc, u8, z, sc, u8, sc, "
      "u8) }",
      "(uint8[a,b] x, uint8[c,d] z) => (y) { y = com.microsoft.QLinearConcat<axis=-1>(sc, u8, x, sc, u8, z, sc, u8) }",
      "(uint8[a,b,c,d] x) => (y, z) { y = com.microsoft.QLinearGlobalAveragePool(x, sc, u8, sc, u8) z = "
      "com.microsoft.QLinearGlobalAveragePool<channels_last=1>(x, sc, u8, sc, u8) }",
      "(uint8[a,b,c] x) => (y) { y = com.microsoft.QLinearAveragePool<kernel_shape=[2], strides=[2], "
      "ceil_mode=1>(x, sc, u8, sc, u8) }",
      "(uint8[a,5,4,b] x) => (y) { y = com.microsoft.QLinearAveragePool<kernel_shape=[3,2], strides=[2,1], "
      "channels_last=1>(x, sc, u8, sc, u8) }",
      "(uint8[1,a,b,2] x) => (y) { y = com.microsoft.NhwcMaxPool<kernel_shape=[3,2], strides=[2,1]>(x) }",
      "(uint8[1,a,b,c] x, uint8[3,2,2,3] w) => (y) { y = com.microsoft.QLinearConv<channels_last=1, "
      "strides=[2,1]>(x, sc, u8, w, sc, u8, sc, u8) }",
      "(uint8[1,a,b] x, uint8[3,2,2] w) => (y, z) { y = QLinearConv(x, sc, u8, w, sc, u8, sc, u8) z = ConvInteger(x, "
      "w) }",
      "(uint8[a,b] x, int8[c,d] w, int32[e] s) => (y, z) { y = com.microsoft.QGemm<transB=1>(x, sc, u8, w, sc, i8, "
      "s) z = com.microsoft.QGemm<transB=1>(x, sc, u8, w, sc, i8, s, sc, u8) }",
      "(uint8[a,b,c] x, int8[d,e] w) => (y, z, v) { y = com.microsoft.MatMulIntegerToFloat(x, w, sc, sc) z = "
      "QLinearMatMul(x, sc, u8, w, sc, i8, sc, u8) v = MatMulInteger(x, w) }",
      "(float[a,b,c] x, int8[d,e] w) => (y) { y = com.microsoft.DynamicQuantizeMatMul(x, w, sc) }",
      "(int16[a,b] x, int16[c,d] w) => (y) { y = com.microsoft.MatMulInteger16(x, w) }",
      "(float[a,b] x) => (y, z) { y = com.microsoft.QuantizeLinear(x, sc, i8) z = "
      "com.microsoft.DequantizeLinear(y, sc, i8) }",
      "(uint8[a,b,8] x, int8[8,24] w, float[24] s, float[2,c,2,d,4] p) => (y, z) { y, z = "
      "com.microsoft.QAttention<num_heads=2,unidirectional=1>(x, w, s, sc, sc, , u8, i8, p) }",
      "(float[a,b,2] x, int8[1,3,8] w, int8[1,2,8] r, float[1] s, int8[1] o) => (y, z, v) { y, z, v = "
      "com.microsoft.DynamicQuantizeLSTM<hidden_size=2>(x, w, r, , , , , , s, o, s, o) }",
      "(float[a,b,8] x, float[8,24] w, float[24] z, int32[c] m) => (y) { y = com.microsoft.Attention<num_heads=2>(x, "
      "w, z, m) }",
      "(float[a,b,8] x, float[8,24] w, float[24] z, int32[a,c,d] m) => (y) { y = "
      "com.microsoft.Attention<num_heads=2>(x, w, z, m) }",
      "(float[a,b,c] x) => (y) { y = com.microsoft.UnfoldTensor<dim=1, size=3, step=2>(x) }",
      "(int64[a,4] k, float[c,3] s) => (y) { y = com.microsoft.NGramRepeatBlock<ngram_size=2>(k, s) }",
      "(uint8[5,16] w, int64[a,b] k, float[5,2] s) => (y) { y = "
      "com.microsoft.GatherBlockQuantized<block_size=16>(w, k, s) }",
      "(uint8[5,16] w, int64[a,b] k, float[5,1] s) => (y) { y = "
      "com.microsoft.GatherBlockQuantized<block_size=16,bits=8>(w, k, s) }",
      "(int32[a,b] k, uint8[3,4] w, uint8[5,4] p, uint8[4] g) => (y, z) { y, z = "
      "com.microsoft.QEmbedLayerNormalization(k, , w, p, , g, g, , sc, sc, , sc, sc, u8, u8, , u8, u8) }",
  };
}

inline std::vector<std::string> machineLearningGraphs() {
  const std::string oneTree = R"(nodes_treeids=[0,0,0], nodes_nodeids=[0,1,2], nodes_featureids=[2,7,0], )"
                              R"(nodes_modes=["BRANCH_LEQ","LEAF","LEAF"], nodes_values=[0.5,0.0,0.0], )"
                              "nodes_truenodeids=[1,0,0], nodes_falsenodeids=[2,0,0]";
  return {
      "(double[a,b] x) => (y) { y = ai.onnx.ml.Scaler<offset=[1.0,2.0,3.0], scale=[1.0,2.0,3.0]>(x) }",
      "(int64[a,b] x) => (y, z) { y = ai.onnx.ml.Scaler<offset=[1.0], scale=[1.0]>(x) z = "
      R"(ai.onnx.ml.Normalizer<norm="L1">(x) })",
      "(float[a,b] x) => (y, z) { y = ai.onnx.ml.Imputer<imputed_value_floats=[1.0,2.0]>(x) z = "
      "ai.onnx.ml.Binarizer(x) }",
      "(float[a,b] x, float[c] v, int64[d,e] k) => (y, z) { y = ai.onnx.ml.ArrayFeatureExtractor(x, k) z = "
      "ai.onnx.ml.ArrayFeatureExtractor(v, k) }",
      "(float[a,b] x) => (y) { y = ai.onnx.ml.ArrayFeatureExtractor(x, i2) }",
      "(float[a,b] x, float[a,d] z) => (y) { y = ai.onnx.ml.FeatureVectorizer<inputdimensions=[2,3]>(x, z) }",
      "(int64[a] x) => (y) { y = ai.onnx.ml.FeatureVectorizer<inputdimensions=[2]>(x) }",
      "(int64[a,b] x, string[c] s) => (y, z) { y = ai.onnx.ml.OneHotEncoder<cats_int64s=[0,1,2]>(x) z = "
      R"(ai.onnx.ml.OneHotEncoder<cats_strings=["a","b"]>(s) })",
      R"((int64[a,b] x) => (y, z, w) { y = ai.onnx.ml.LabelEncoder<keys_int64s=[0], values_strings=["a"]>(x) z = )"
      R"(ai.onnx.ml.LabelEncoder<keys_strings=["a"], values_floats=[1.0]>(y) w = )"
      "ai.onnx.ml.LabelEncoder<keys_floats=[1.0], values_int64s=[1]>(z) }",
      R"((int64[a,b] x) => (y, z) { y = ai.onnx.ml.CategoryMapper<cats_int64s=[0], cats_strings=["a"]>(x) z = )"
      R"(ai.onnx.ml.CategoryMapper<cats_int64s=[0], cats_strings=["a"]>(y) })",
      "(float[a,2] x) => (y, z) { y, z = ai.onnx.ml.LinearClassifier<coefficients=[1.0,1.0,1.0,1.0,1.0,1.0], "
      R"(intercepts=[1.0,1.0,1.0], classlabels_strings=["a","b","c"]>(x) })",
      "(float[a,2] x) => (y, z) { y, z = ai.onnx.ml.LinearClassifier<coefficients=[1.0,1.0], intercepts=[1.0], "
      "classlabels_ints=[0,1]>(x) }",
      "(double[2] x) => (y, z) { y, z = ai.onnx.ml.LinearClassifier<coefficients=[1.0,1.0], intercepts=[1.0], "
      "classlabels_ints=[1]>(x) }",
      "(float[a,2] x) => (y, z) { y, z = ai.onnx.ml.LinearClassifier<coefficients=[1.0,1.0], intercepts=[1.0], "
      "classlabels_ints=[0,1,2]>(x) }",
      "(float[a,3] x) => (y) { y = ai.onnx.ml.LinearRegressor<coefficients=[1.0,1.0,1.0,1.0,1.0,1.0], "
      "targets=2>(x) }",
      "(float[3] x) => (y) { y = ai.onnx.ml.LinearRegressor<coefficients=[1.0,1.0,1.0]>(x) }",
      "(float[a,b] x) => (y) { y = ai.onnx.ml.SVMRegressor<coefficients=[1.0,1.0,1.0], rho=[1.0], "
      "kernel_params=[1.0,0.0,1.0]>(x) }",
      "(float[a,b] x) => (y) { y = ai.onnx.ml.SVMRegressor<coefficients=[1.0,1.0], n_supports=2, "
      R"(support_vectors=[1.0,1.0,1.0,1.0,1.0,1.0], rho=[1.0], kernel_type="RBF", kernel_params=[1.0,0.0,1.0]>(x))"
      " }",
      "(float[a,2] x) => (y, z) { y, z = ai.onnx.ml.SVMClassifier<classlabels_ints=[0, 1], "
      "vectors_per_class=[1, 1], support_vectors=[1.0,1.0,1.0,1.0], coefficients=[1.0,1.0], rho=[1.0], "
      R"(kernel_type="RBF", kernel_params=[1.0,0.0,1.0]>(x) })",
      "(float[a,2] x) => (y, z) { y, z = ai.onnx.ml.SVMClassifier<classlabels_ints=[0, 1], "
      "vectors_per_class=[1, 1], support_vectors=[1.0,1.0,1.0,1.0], coefficients=[1.0,1.0], rho=[1.0], "
      R"(kernel_type="RBF", kernel_params=[1.0,0.0,1.0], prob_a=[1.0], prob_b=[1.0]>(x) })",
      "(float[a,2] x) => (y, z) { y, z = ai.onnx.ml.SVMClassifier<classlabels_ints=[0, 1], "
      "coefficients=[1.0,1.0,1.0,1.0], rho=[1.0,1.0], kernel_params=[1.0,0.0,1.0]>(x) }",
      "(float[a,2] x) => (y, z) { y, z = ai.onnx.ml.SVMClassifier<classlabels_ints=[0, 1, 2, 3], "
      "vectors_per_class=[1, 1, 1, 1], support_vectors=[1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0], "
      "coefficients=[1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0], rho=[1.0,1.0,1.0,1.0,1.0,1.0], "
      R"(kernel_type="RBF", kernel_params=[1.0,0.0,1.0]>(x) })",
      "(float[a,2] x) => (y, z) { y, z = ai.onnx.ml.SVMClassifier<classlabels_ints=[0, 1, 2, 3], "
      "vectors_per_class=[1, 1, 1, 1], support_vectors=[1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0], "
      "coefficients=[1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0], rho=[1.0,1.0,1.0,1.0,1.0,1.0], "
      R"(kernel_type="RBF", kernel_params=[1.0,0.0,1.0], prob_a=[1.0,1.0,1.0,1.0,1.0,1.0], )"
      "prob_b=[1.0,1.0,1.0,1.0,1.0,1.0]>(x) }",
      "(float[a,2] x) => (y, z) { y, z = ai.onnx.ml.SVMClassifier<classlabels_ints=[0, 1, 2, 3], "
      "coefficients=[1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0], rho=[1.0,1.0,1.0,1.0], kernel_params=[1.0,0.0,1.0]>(x) }",
      "(float[a,b] x) => (y, z) { y, z = ai.onnx.ml.TreeEnsembleClassifier<" + oneTree +
          ", class_treeids=[0,0], class_nodeids=[1,2], class_ids=[0,0], class_weights=[0.2,0.8], "
          "classlabels_int64s=[0,1]>(x) }",
      "(double[a,b] x) => (y) { y = ai.onnx.ml.TreeEnsembleRegressor<" + oneTree +
          ", target_treeids=[0,0], target_nodeids=[1,2], target_ids=[0,1], target_weights=[0.2,0.8], "
          "n_targets=2>(x) }",
      R"(<ir_version: 10, opset_import: ["": 20, "ai.onnx.ml": 5]> g (double[a,b] x) => (y) { y = )"
      "ai.onnx.ml.TreeEnsemble<n_targets=2, tree_roots=[0], nodes_featureids=[2], nodes_modes=uint8[1] {0}, "
      "nodes_splits=double[1] {0.5}, nodes_truenodeids=[0], nodes_trueleafs=[1], nodes_falsenodeids=[1], "
      "nodes_falseleafs=[1], leaf_targetids=[0,1], leaf_weights=double[2] {1.0,2.0}>(x) }",
  };
}
// NOLINTEND(bugprone-suspicious-missing-comma)
