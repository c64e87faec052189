// The activation functions, by their RLX_VK_* numbers.

// The normal distribution's tail beyond |x|, from a minimax fit to its logarithm. It keeps GELU
// within 6e-7, and needs no division.
float
normal_tail (float x)
{
  float t = abs (x), series = 0.00716435866 - 0.000483586231 * t;
  return exp2 ((((series * t - 0.0520523809) * t - 0.459709754) * t - 1.15094197) * t - 1.00000963);
}

// The built-in tanh overflows on some GPUs and is coarse on others.
float
activate (uint activation, float x)
{
  switch (activation) {
  case RLX_VK_GELU:
    return max (x, 0) - abs (x) * normal_tail (x);
  case RLX_VK_GELU_TANH:
    return x * sigmoid (1.59576912 * (x + 0.044715 * x * x * x));
  case RLX_VK_RELU:
    return max (x, 0);
  case RLX_VK_RELU_SQUARED:
    return max (x, 0) * x;
  case RLX_VK_TANH:
    return 2 * sigmoid (2 * x) - 1;
  case RLX_VK_SIGMOID:
    return sigmoid (x);
  case RLX_VK_SILU:
    return x * sigmoid (x);
  case RLX_VK_HALF_SILU:
    return 0.5 * x * sigmoid (x);
  default:
    return x;
  }
}

vec4
activate4 (uint activation, vec4 x)
{
  return vec4 (activate (activation, x.x), activate (activation, x.y), activate (activation, x.z),
               activate (activation, x.w));
}
