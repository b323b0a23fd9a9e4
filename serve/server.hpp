#pragma once

// `stage serve`: an SFTP server on stdin and stdout, with the extensions of
// transports/sftp/helper/messages.hpp.
namespace stage::serve {

/// Whether the line is just `stage serve`, from a program and not a terminal.
bool is_asked_for(int argc, char** argv);

/// Until its input ends. Gives the exit code.
int run_server();

}  // namespace stage::serve
