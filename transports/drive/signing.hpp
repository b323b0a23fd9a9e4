#pragma once

#include "base/result.hpp"

// The cryptography that OAuth asks for.
namespace stage::drive {

/// 43 characters that nobody can guess, fit for a URL.
std::string random_secret();

/// PKCE's S256.
std::string challenge_for(const std::string& verifier);

/// An RS256 JSON Web Token. Fails if `private_key` is not one in PEM.
Result<std::string> signed_token(const std::string& claims, const std::string& private_key);

}  // namespace stage::drive
