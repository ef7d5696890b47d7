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
      "(float[a,b,3] x, int8[1,3,8] w, int8[1,2,8] r, float[1] s, int8[1] o) => (y, z, v) { y, z, v = "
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

// Operators and attributes that ONNX Runtime has gained for the CPU since 1.24.
inline std::vector<std::string> newestGraphs() {
  const std::string offsets = "o = Constant<value=int32[3] {0, 1, 3}>() ";
  const std::string hashing = "m = Constant<value_ints=[3,5,7]>() v = Constant<value_ints=[7,7,7,7]>() ";
  const std::string oneToken = "n = Constant<value=int32[1] {9}>() t = Constant<value=int32 {10}>() ";
  return {
      "(float[1,1,32] q, float[1,1,a,8] p) => (y, z) { " + oneToken +
          "y, z, w = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1, local_window_size=4, "
          "sliding_window_cache=1>(q, , , p, p, n, t) }",
      "(float[2,3,32] q, float[2,1,12,8] p, int32[a] r) => (y, z) { n = Constant<value=int32[2] {5, 4}>() "
      "t = Constant<value=int32 {12}>() y, z, w = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>("
      "q, , , p, p, n, t, , , , , , , , , , r) }",
      "(float[a,b,c] x, float[4,1,3] w, float[d,4,e] s) => (y, z) { y, z = "
      "com.microsoft.CausalConvWithState<dilation=2>(x, w, , s) }",
      "(float[a,b,2,c] x, float[4,1,3] w) => (y, z) { y, z = com.microsoft.CausalConvWithState<channels_last=1>(x, w) "
      "}",
      "(float[3,a] x, float[4,1,3] w, float[b,4,c] s) => (y, z, u) { " + offsets +
          "y, z, u = com.microsoft.VarlenCausalConvWithState(x, w, o, , s) }",
      "(float[a,b,16] q, float[c,d,8] k, float[a,e,6] v, float[f,2,4,3] s) => (y, z) { y, z = "
      R"(com.microsoft.LinearAttention<q_num_heads=4, kv_num_heads=2, update_rule="linear">(q, k, v, s) })",
      "(float[a,b,8] q, float[a,b,12] v) => (y, z) { y, z = "
      R"(com.microsoft.LinearAttention<q_num_heads=2, kv_num_heads=4, update_rule="linear">(q, q, v) })",
      "(float[a,b,c] x, float[d] p, float[a,e,c] g) => (y, z) { y, z = com.microsoft.LinearAttentionGate(x, p, p, g) }",
      "(float[a,b,2,4] q, float[a,c,4,3] v) => (y, z, u) { y, z, u = "
      R"(com.microsoft.GatedDeltaNet<update_rule="linear">(q, q, v) })",
      "(float[a,28] q, float[b,4,3,4] s) => (y, z) { y, z = "
      R"(com.microsoft.GatedDeltaNet<update_rule="linear">(q, , , , , , s) })",
      "(float[3,2,a] q, float[3,4,b] v, float[3,4] g, int32[2] n) => (y, z, u) { " + offsets +
          "y, z, u = com.microsoft.GatedDeltaNet<state_update_capacity=2>(q, q, v, o, g, g, , , , n) }",
      "(float[a,b] x, float[c] s, float[d,b] g) => (y) { y = com.microsoft.GatedRMSNorm(x, s, g) }",
      "(float[a,b,4] x) => (y, z) { y = com.microsoft.BranchwiseRMSNorm(x) z = com.microsoft.ScaledSiLU(x) }",
      "(float[a,b] x, float[c,b] z, float[d,1] g) => (y) { y = com.microsoft.GatedAdd(x, z, g) }",
      "(float[a,b,2,4] k, float[a,c,2,4] q, float[d,b,4] v, float[2,4] s) => (y, z) { y, z = "
      "com.microsoft.EngramGate(k, q, v, s, s, s) }",
      "(uint8[5,34] t, int64[a,b] i) => (y) { y = com.microsoft.GatherPacked<K=32, packed_type=8, output_dtype=1>(t, "
      "i) }",
      "(float[a,3,b] x, float[c,3] g) => (y) { y = com.microsoft.HyperConnectionPreMix(x, g) }",
      "(float[a,b] x, float[c,d] z, float[e,3] g) => (y) { y = "
      "com.microsoft.HyperConnectionPostMix<num_branches=3>(x, z, g) }",
      "(float[a,2,b,8] x, int64[3,c,d] p, float[e,4] t) => (y) { y = "
      "com.microsoft.MRotaryEmbedding<mrope_section=[2,1,1]>(x, p, t, t) }",
      "(float[a,b,8] x, float[c] s) => (y) { y = "
      "com.microsoft.MoEGroupRouter<n_group=2, topk_group=1, top_k=2, group_topk=2>(x, s) }",
      "(int64[a,b] i, int64[c,d] p) => (y, z) { " + hashing +
          "y, z = com.microsoft.NGramHashMapping<max_ngram_size=3, n_head_per_ngram=2, pad_id=0>(i, m, v, p) }",
      "(int64[3] i, int64[a,b] p) => (y, z) { " + hashing + offsets +
          "y, z = com.microsoft.VarlenNGramHashMapping<max_ngram_size=3, n_head_per_ngram=2, pad_id=0>(i, m, v, o, p) "
          "}",
      "(float[a,2,b,5] x, float[3,2,2,2] w, float[c,8,d,4] o) => (y) { y = DeformConv(x, w, o) }",
      R"(<ir_version: 12, opset_import: ["": 24]> g (float[a,b,2] x, float[c,d,2] u) => (y) { y = TensorScatter(x, u) })",
  };
}
// NOLINTEND(bugprone-suspicious-missing-comma)
